include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules/monitoring"
}

# Order only: the alarms would fire if they came before the service.
dependencies {
  paths = ["../app"]
}
