include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

terraform {
  source = "../../modules/cdn"
}

dependency "app" {
  config_path = "../app"

  mock_outputs_allowed_terraform_commands = ["plan", "validate"]
  mock_outputs = {
    host = "app.mock"
  }
}

inputs = {
  domain = include.root.locals.common.domain
  origin = dependency.app.outputs.host
}
