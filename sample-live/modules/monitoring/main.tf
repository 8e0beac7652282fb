variable "name" {
  type = string
}

variable "pace" {
  type = number
}

resource "terraform_data" "alarms" {
  input = {
    dashboard = "${var.name}-overview"
    seconds   = 1 * var.pace
  }

  provisioner "local-exec" {
    command = "sleep ${self.input.seconds}"
  }

  provisioner "local-exec" {
    when    = destroy
    command = "sleep ${self.input.seconds / 2}"
  }
}

output "dashboard" {
  value = terraform_data.alarms.output.dashboard
}
