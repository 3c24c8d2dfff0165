provider "registry.terraform.io/hashicorp/helm" {
  version     = "3.1.2"
  constraints = "3.1.2"
}

provider "registry.terraform.io/hashicorp/kubernetes" {
  version     = "3.1.0"
  constraints = "3.1.0"
}
