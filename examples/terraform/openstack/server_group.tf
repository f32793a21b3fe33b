resource "berth_server_group" "main" {
  name   = "apart"
  policy = "AntiAffinity"
}
