variable "name" {
  type = string
}

variable "pace" {
  type = number
}

variable "cluster_name" {
  type = string
}

variable "db_endpoint" {
  type = string
}

resource "terraform_data" "service" {
  input = {
    host     = "app.${var.name}.internal"
    cluster  = var.cluster_name
    database = var.db_endpoint
    seconds  = 2 * var.pace
  }

  provisioner "local-exec" {
    command = "sleep ${self.input.seconds}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "sleep ${self.input.seconds / 2}"
  }
}

output "host" {
  value = terraform_data.service.output.host
}
