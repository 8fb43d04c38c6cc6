# The settings of the Windows service. Copy this to C:\ProgramData\rdmawatch\config.yaml,
# after `rdmawatch service install` has made that folder. Put no double quotes round a path.
nats: tls://head.example.org:4222
creds: C:\ProgramData\rdmawatch\agent.creds
tls_ca: C:\ProgramData\rdmawatch\ca.pem
