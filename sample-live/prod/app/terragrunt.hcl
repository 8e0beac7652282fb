include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules/app"
}

dependency "compute" {
  config_path = "../compute"

  mock_outputs_allowed_terraform_commands = ["plan", "validate"]
  mock_outputs = {
    cluster_name = "cluster-mock"
  }
}

dependency "db" {
  config_path = "../db"

  mock_outputs_allowed_terraform_commands = ["plan", "validate"]
  mock_outputs = {
    endpoint = "db.mock:5432"
  }
}

inputs = {
  cluster_name = dependency.compute.outputs.cluster_name
  db_endpoint  = dependency.db.outputs.endpoint
}
