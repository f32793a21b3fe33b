// Command terraform-provider-berth is the plugin that Terraform and OpenTofu start.
package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/berth/berth/internal/terraform"
)

func main() {
	if err := providerserver.Serve(context.Background(), terraform.New, providerserver.ServeOpts{Address: terraform.Address}); err != nil {
		log.Fatal(err)
	}
}
