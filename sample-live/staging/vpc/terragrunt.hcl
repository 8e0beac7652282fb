include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

terraform {
  source = "../../modules/vpc"
}

inputs = {
  cidr = include.root.locals.env.cidr
}
