variable "name" {
  type = string
}

variable "pace" {
  type = number
}

variable "vpc_id" {
  type = string
}

resource "terraform_data" "database" {
  input = {
    host    = "db.${var.name}.internal"
    vpc_id  = var.vpc_id
    seconds = 6 * var.pace
  }

  provisioner "local-exec" {
    command = "sleep ${self.input.seconds}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "sleep ${self.input.seconds / 2}"
  }
}

output "endpoint" {
  value = "${terraform_data.database.output.host}:5432"
}
