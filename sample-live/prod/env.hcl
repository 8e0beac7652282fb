locals {
  name = "prod"
  cidr = "10.3.0.0/16"
  size = 1.5
}
