# The account is the sandbox's.
ACCOUNT=123456789012 AMI=ami-0123456789abcdef0 POOL=ipv4pool-ec2-0123456789abcdef0
