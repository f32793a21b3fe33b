// Command terraform-provider-berth is the plugin that Terraform and OpenTofu start.
package main

import "github.com/berth/berth/internal/terraform"

func main() { terraform.Serve() }
