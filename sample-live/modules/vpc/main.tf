variable "name" {
  type = string
}

variable "pace" {
  type = number
}

variable "cidr" {
  type = string
}

resource "terraform_data" "network" {
  input = {
    id      = "vpc-${var.name}"
    cidr    = var.cidr
    seconds = 2 * var.pace
  }

  provisioner "local-exec" {
    command = "sleep ${self.input.seconds}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "sleep ${self.input.seconds / 2}"
  }
}

output "vpc_id" {
  value = terraform_data.network.output.id
}

output "subnets" {
  value = [for zone in range(2) : cidrsubnet(var.cidr, 8, zone)]
}
