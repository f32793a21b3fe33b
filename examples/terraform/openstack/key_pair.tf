resource "berth_key_pair" "main" {
  name       = "admin"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMdgNihq4EXi8zoKQ1bhRbj26Eg0Qk5Ee47Ms5g6QNgJ"
}
