variable "name" {
  type = string
}

variable "pace" {
  type = number
}

variable "vpc_id" {
  type = string
}

variable "subnets" {
  type = list(string)
}

variable "nodes" {
  type = number
}

resource "terraform_data" "cluster" {
  input = {
    name    = "${var.name}-cluster"
    vpc_id  = var.vpc_id
    subnets = var.subnets
    nodes   = var.nodes
    seconds = 4 * var.pace
  }

  provisioner "local-exec" {
    command = "sleep ${self.input.seconds}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "sleep ${self.input.seconds / 2}"
  }
}

output "cluster_name" {
  value = terraform_data.cluster.output.name
}
