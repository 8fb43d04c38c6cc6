id: mem.memlock-limit
title: Locked-memory limit too low
summary: The job may lock too little memory for RDMA
explanation: >-
  RDMA pins its buffers. A job inherits its limit from the scheduler's daemon or the container runtime,
  not from a login shell, so ulimit -l can look right and still be wrong.
next_steps:
  - "Read the limit inside the job: grep locked /proc/self/limits"
  - Set LimitMEMLOCK=infinity in the scheduler's systemd unit, or give the container --ulimit memlock=-1.
explains: [mem.registration-failed, transport.qp-failed, mpi.no-usable-port, mpi.tcp-fallback]
job_mistake: true
patterns:
  - name: reported
    match:
      - 'libibverbs: Warning: RLIMIT_MEMLOCK is (?P<bytes>\d+) bytes'
      - 'Please set max locked memory \(ulimit -l\) to'
      - 'DAPL startup: RLIMIT_MEMLOCK too small'
  - name: open-mpi
    match: ['while trying to allocate some locked memory', 'memlock limits are set too low']
    extract: ['Local host: (?P<host><<host>>)']
    lines: 12
  - name: paraphrased
    match: '(?:RLIMIT_MEMLOCK|memlock limit|locked memory limit|max locked memory)(?: \([^()]{1,30}\))? (?:is |may be |might be )?(?:too (?:small|low)|exceeded|insufficient)'
    near: <<rdma>>
examples:
  - "libibverbs: Warning: RLIMIT_MEMLOCK is 32768 bytes."
  - |
    The OpenFabrics (openib) BTL failed to initialize while trying to
    allocate some locked memory.  This typically can indicate that the
near_misses:
  - "max locked memory       (kbytes, -l) 64"
  - "elasticsearch: Unable to lock JVM Memory: Increase RLIMIT_MEMLOCK, soft limit: 65536"
