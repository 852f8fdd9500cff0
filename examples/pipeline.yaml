# Declares tables and jobs: streamsqld --init examples/pipeline.yaml
sources:
  - name: shop_orders
    columns:
      - id INT
      - customer_id INT
      - amount DECIMAL(10, 2)
      - status TEXT
    primary_key: [id]
    with:
      connector: filesystem
      path: examples/debezium/orders
      format: debezium-json
      source.monitor-interval: 1 s

tables:
  - name: open_orders
    columns: [id INT, "amount DECIMAL(10, 2)"]
    primary_key: [id]

views:
  - name: spending
    materialized: true
    query: |
      SELECT customer_id, sum(amount) AS spent
      FROM shop_orders WHERE status <> 'cancelled'
      GROUP BY customer_id

sinks:
  - name: spending_log
    query: SELECT * FROM spending
    with: {connector: print}

jobs:
  - name: track_open_orders
    into: open_orders
    query: SELECT id, amount FROM shop_orders WHERE status = 'open'
    with: {on_error: skip}
