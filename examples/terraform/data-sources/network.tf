data "berth_network" "provider" {
  name = "provider"
}
