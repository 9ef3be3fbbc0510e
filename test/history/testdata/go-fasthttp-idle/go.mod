module example.com/plaintext

go 1.26
