variable "name" {
  type = string
}

variable "pace" {
  type = number
}

variable "domain" {
  type = string
}

variable "origin" {
  type = string
}

resource "terraform_data" "distribution" {
  input = {
    domain  = var.domain
    origin  = var.origin
    seconds = 3 * var.pace
  }

  provisioner "local-exec" {
    command = "sleep ${self.input.seconds}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "sleep ${self.input.seconds / 2}"
  }
}

output "url" {
  value = "https://${terraform_data.distribution.output.domain}"
}
