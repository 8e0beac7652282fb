locals {
  name = "dev"
  cidr = "10.1.0.0/16"
  size = 0.5
}
