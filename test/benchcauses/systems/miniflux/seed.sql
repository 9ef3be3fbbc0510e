-- One reader with 100 podcasts of 80 episodes, each in four formats.
INSERT INTO users (id, username, timezone) VALUES (1, 'reader', 'Europe/Paris');
INSERT INTO integrations (user_id) VALUES (1);
INSERT INTO api_keys (user_id, token_hash, description) VALUES (1, sha256('bench-reader-key'), 'bench');
INSERT INTO categories (id, user_id, title) SELECT n, 1, 'Category ' || n FROM generate_series(1, 8) AS n;
INSERT INTO feeds (id, user_id, category_id, title, feed_url, site_url, disabled)
  SELECT n, 1, 1 + n % 8, 'Podcast ' || n, 'https://feeds.test/' || n || '.xml', 'https://feeds.test/' || n, true FROM generate_series(1, 100) AS n;
INSERT INTO entries (id, user_id, feed_id, hash, published_at, changed_at, title, url, author, content, tags)
  SELECT n, 1, 1 + n % 100, md5(n::text), timestamptz '2025-01-01' + n * interval '1 hour', now(), 'Episode ' || n, 'https://feeds.test/episodes/' || n, 'Host ' || n % 40,
    repeat('<p>This week we talk about <a href="https://feeds.test/notes/' || n || '">the tides &amp; the moon</a>, answer your letters, and visit a <em>lighthouse</em> on the northern coast.</p>', 6)
      || '<img src="https://feeds.test/covers/' || n || '.jpg">', '{science,sea}'
  FROM generate_series(1, 8000) AS n;
INSERT INTO enclosures (user_id, entry_id, url, size, mime_type)
  SELECT 1, id, url || '.' || format, 30000000, 'audio/' || format FROM entries, unnest('{mpeg,ogg,aac,flac}'::text[]) AS format;
VACUUM ANALYZE;
