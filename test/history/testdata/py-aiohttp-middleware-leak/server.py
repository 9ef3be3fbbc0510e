"""A service with a middleware, which is also asked for paths that it does not have."""
import sys

from aiohttp import web


@web.middleware
async def no_store(request, handler):
    response = await handler(request)
    response.headers["Cache-Control"] = "no-store"
    return response


async def item(request):
    return web.json_response({"id": request.match_info["id"]})


app = web.Application(middlewares=[no_store])
app.router.add_get("/items/{id}", item)
web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]))
