services:
  web:
    build: .
    image: example-shop
    environment:
      STOCK_URL: http://stock:8080/stock
    ports: ["8080:8080"]
    depends_on:
      stock: {condition: service_healthy}
  stock:
    image: example-shop
    healthcheck:
      test: [CMD, /shop, "http://localhost:8080/health"]
