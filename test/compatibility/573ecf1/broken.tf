variable "port" { default = 99999 }

resource "helm_release" "broken" {
  name      = "broken"
  namespace = "573ecf1"
  chart     = "./broken"
  wait      = false
  values    = ["port: ${var.port}"]
}
