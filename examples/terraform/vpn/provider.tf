terraform {
  required_providers {
    berth = { source = "berth/berth" }
  }
}

provider "berth" {
  stack = "office-vpn"
  cloud = "lab"
}
