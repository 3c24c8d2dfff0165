provider "registry.terraform.io/hashicorp/kubernetes" {
  version     = "3.1.0"
  constraints = "3.1.0"
}
