"""The journey of scripts/bench-load, for Locust."""

from locust import FastHttpUser, task


class Member(FastHttpUser):
    @task
    def journey(self) -> None:
        token: str = self.client.get("/login").json()["token"]
        self.client.get("/member/home")
        self.client.get(f"/member/search?t={token}", name="search")
        self.client.post("/member/cart", data='{"item":7}')
        self.client.get("/member/cart")
