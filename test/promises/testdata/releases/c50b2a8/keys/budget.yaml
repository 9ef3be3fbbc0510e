layers:
  - name: system
    run: ^TestSystem
    wall: 5m
  - name: unit
    packages: [example.com/shop/...]
    wall: 90s
    per_test: 2s
