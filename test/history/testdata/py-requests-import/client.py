"""A command-line client of an API. A dry run prints the request and sends nothing."""
import argparse

import requests

parser = argparse.ArgumentParser()
parser.add_argument("resource")
parser.add_argument("--server", default="http://shop.test")
parser.add_argument("--dry-run", action="store_true")
args = parser.parse_args()

request = requests.Request("GET", f"{args.server}/{args.resource}", params={"limit": 20}).prepare()
print(f"{request.method} {request.url}" if args.dry_run else requests.Session().send(request).text)
