# Mistakes to plant. The first cause must have one of the kinds, one of the services, and a text that matches.
- name: n-plus-one
  cause: {kinds: [more-calls], services: [db], text: hyperkitty_sender}
  edits:
    - {file: hyperkitty/views/thread.py, find: ".select_related('sender')", put: ""}

- name: redis-call-for-each-reply
  cause: {kinds: [more-calls], services: [cache], text: '(?i)\b(PF|Z)(ADD|INCRBY)\b'}
  edits:
    - {file: hyperkitty/views/thread.py, find: "    return emails\n", put: "    count_views(request, emails)\n    return emails\n"}
    - file: hyperkitty/views/thread.py
      put: |
        def count_views(request, emails):
            from django_redis import get_redis_connection
            redis = get_redis_connection()
            for email in emails:
                redis.pfadd(f"readers:{email.id}", request.META["REMOTE_ADDR"])
                for period in ("hour", "day", "week", "ever"):
                    redis.zincrby(f"views:{period}", 1, email.id)

- name: lost-cache
  cause: {kinds: [more-calls], services: [db], text: hyperkitty_(vote|email)}
  edits:
    - {file: hyperkitty/models/common.py, find: "value = cache.get(self._get_cache_key(*args, **kwargs))", put: "value = self.get_value(*args, **kwargs)"}

# A comparison that ignores case cannot use the index.
- name: worse-query
  cause: {kinds: [slower, more-calls], services: [db], text: hyperkitty_email}
  edits:
    - {file: hyperkitty/api/email.py, find: "message_id_hash=self", put: "message_id_hash__iendswith=self"}

- name: connection-for-each-request
  cause: {kinds: [connections], services: [db, web], text: connection}
  edits:
    - {file: settings.py, find: '"CONN_MAX_AGE": 600', put: '"CONN_MAX_AGE": 0'}

- name: throttling-sleep
  cause: {kinds: [waiting], services: [web], text: slow_down_scrapers}
  edits:
    - {file: hyperkitty/api/email.py, find: "email = get_object_or_404(", put: "slow_down_scrapers(self.request)\n        email = get_object_or_404("}
    - file: hyperkitty/api/email.py
      put: |
        def slow_down_scrapers(request):
            import time
            if "Mozilla" not in request.headers.get("User-Agent", ""):
                time.sleep(0.04)

# A thread in the background keeps the lock while it pauses between batches.
- name: lock-across-pause
  cause: {kinds: [waiting], services: [web], text: count_visit|flush_visits}
  edits:
    - {file: settings.py, put: "MIDDLEWARE.append(\"visits.middleware\")\n"}
    - file: visits.py
      put: |
        import collections
        import threading
        import time

        lock, visits = threading.Lock(), collections.Counter()

        def flush_visits():
            while True:
                with lock:
                    visits.clear()
                    time.sleep(0.08)
                time.sleep(0.005)

        def middleware(respond):
            threading.Thread(target=flush_visits, daemon=True).start()

            def count_visit(request):
                with lock:
                    visits[request.path] += 1
                return respond(request)
            return count_visit

- name: heavy-write
  cause: {kinds: [disk], services: [web], text: (?i)sync|writ}
  edits:
    - {file: settings.py, put: "MIDDLEWARE.append(\"hits.middleware\")\n"}
    - file: hits.py
      put: |
        import os

        table = bytearray(4 << 20)

        def middleware(respond):
            def save_hits(request):
                table[hash(request.path) % len(table)] = 1
                with open(os.environ["SCRATCH"] + "/hits", "wb") as file:
                    file.write(table)
                    os.fsync(file.fileno())
                return respond(request)
            return save_hits

- name: leak
  cause: {kinds: [memory], services: [web], text: keep_reply}
  edits:
    - {file: settings.py, put: "MIDDLEWARE.append(\"replay.middleware\")\n"}
    - file: replay.py
      put: |
        kept = []

        def middleware(respond):
            def keep_reply(request):
                response = respond(request)
                kept.append(response.content.ljust(3 << 20))
                return response
            return keep_reply

- name: slow-function
  cause: {kinds: [function], services: [web], text: longest_repeat}
  edits:
    - {file: hyperkitty/api/email.py, find: "        return email\n", put: "        email.is_spam = longest_repeat(email.content) > 100\n        return email\n"}
    - file: hyperkitty/api/email.py
      put: |
        def longest_repeat(text):
            longest = 0
            for start in range(len(text)):
                for other in range(len(text)):
                    length = 0
                    while other != start and max(start, other) + length < len(text) and text[start + length] == text[other + length]:
                        length += 1
                    longest = max(longest, length)
            return longest

# The installed Markdown package looks for each control character in turn.
- name: slow-dependency
  cause: {kinds: [function], services: [web], text: mistune}
  edits:
    - {file: vendor/site-packages/mistune/markdown.py, find: "def preprocess(s, state):", put: "def preprocess(s, state):\n    s = s and strip_controls(s)"}
    - file: vendor/site-packages/mistune/markdown.py
      put: |
        def strip_controls(s):
            import unicodedata
            for code in range(0x80, 0x8000):
                if unicodedata.category(chr(code)) == "Cf":
                    s = s.replace(chr(code), "")
            return s

- name: slow-start
  cause: {kinds: [startup], services: [web], text: web}
  edits:
    - {file: settings.py, put: "import hashlib\nSECRET_KEY = hashlib.pbkdf2_hmac(\"sha512\", SECRET_KEY.encode(), b\"site\", 4_000_000).hex()\n"}
