terraform {
  required_providers {
    berth = { source = "berth/berth" }
  }
}

provider "berth" {
  stack = "shop"
  cloud = "lab"
}
