FROM scratch
COPY shop /shop
ENTRYPOINT ["/shop"]
