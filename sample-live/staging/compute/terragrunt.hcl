include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules/compute"
}

dependency "vpc" {
  config_path = "../vpc"

  mock_outputs_allowed_terraform_commands = ["plan", "validate"]
  mock_outputs = {
    vpc_id  = "vpc-mock"
    subnets = ["10.0.0.0/24"]
  }
}

inputs = {
  vpc_id  = dependency.vpc.outputs.vpc_id
  subnets = dependency.vpc.outputs.subnets
  nodes   = 2
}
