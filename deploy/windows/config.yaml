# The settings of the Windows service. Copy this to C:\ProgramData\rdmawatch\config.yaml,
# after `rdmawatch service install` has made that folder. Put no double quotes round a path.
nats: tls://head.example.org:4222
# This server's file from `rdmawatch enroll`.
creds: C:\ProgramData\rdmawatch\agent.creds
