id: transport.stall
title: Transfers stall on a retry timer
subject: pair
confidence: medium
summary: Some transfers stall for {worst}, where {typical} is typical
explanation: >-
  A pause of this size is a timer, not load. Either a packet was lost and the acknowledgement timer
  (4.096 µs × 2^timeout: 67 ms at 14, 537 ms at 17, 1.07 s at 18) ran out, or the receiver had no buffer
  and the sender backed off (655 ms with min_rnr_timer 0). Timing alone cannot tell the two apart.
next_steps:
  - "Read local_ack_timeout_err, packet_seq_err and rnr_nak_retry_err on both nodes, before and after a run: rdma statistic show"
  - Set min_rnr_timer to 12. If the stalls shrink, the receiver was not ready.
  - "If they follow the queue pair's timeout instead, packets are lost: ibqueryerrors"
thresholds: {least_seconds: 0.03, times_typical: 100, timeouts: 30, minutes: 5}
conditions:
  - name: outlier
    on: latency
    when: latency.worst >= limit.least_seconds && latency.worst >= limit.times_typical * latency.typical
  # Timers also run out whenever a peer's process dies, so a burst proves nothing.
  - name: timers
    on: counters
    when: rise("local_ack_timeout_err", limit.minutes) >= limit.timeouts && rise("local_ack_timeout_err", 1) < rise("local_ack_timeout_err", limit.minutes) / 2
    summary: Transfers keep waiting for the acknowledgement timer, so packets are being lost
examples:
  - |
    #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]
    2       1000          1.31           268512.77    1.40
  - steps:
      - {event: {host: {ports: [{device: mlx5_0, number: 1, state: active}]}}}
      - {at: 2m, event: {counters: {device: mlx5_0, port: 1, deltas: {local_ack_timeout_err: 12}}}}
      - {at: 4m, event: {counters: {device: mlx5_0, port: 1, deltas: {local_ack_timeout_err: 12}}}}
      - {at: 6m, event: {counters: {device: mlx5_0, port: 1, deltas: {local_ack_timeout_err: 12}}}}
near_misses:
  - |
    #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]
    2       1000          1.31           1911.20      1.40
    8388608 1000          31200.10       48100.00     31410.55
  - steps:
      - {event: {host: {ports: [{device: mlx5_0, number: 1, state: active}]}}}
      - {at: 2m, event: {counters: {device: mlx5_0, port: 1, deltas: {local_ack_timeout_err: 400}}}}
