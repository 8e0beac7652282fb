locals {
  name = "staging"
  cidr = "10.2.0.0/16"
  size = 1
}
