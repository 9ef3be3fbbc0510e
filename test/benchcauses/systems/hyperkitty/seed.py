"""Makes the tables, and one list with 3,000 threads of seven messages."""
import django

django.setup()

from django.core.management import call_command
from django.db import connection
from django_redis import get_redis_connection
from hyperkitty.models import MailingList, Thread

BODY = """On Monday, a colleague wrote:
> The nightly build fails on the new runners, and the log at https://ci.test/builds/1 does not say why.

I could reproduce it after clearing the cache. The linker runs out of memory when both targets are built
at once, so I have made them take turns. Could you try the branch and tell me whether it holds?
"""

call_command("migrate", run_syncdb=True, verbosity=0)
MailingList.objects.bulk_create([MailingList(id=1, name="dev@lists.test", list_id="dev.lists.test", subject_prefix="[dev] ")])
with connection.cursor() as sql:
    sql.execute("SET foreign_key_checks = 0")
    sql.execute("INSERT INTO hyperkitty_sender (address, mailman_id) SELECT concat('member', seq, '@lists.test'), md5(seq) FROM seq_0_to_199")
    sql.execute("""
        INSERT INTO hyperkitty_thread (id, mailinglist_id, thread_id, date_active, starting_email_id)
        SELECT seq, 1, concat('T', seq), '2024-01-01' + INTERVAL seq HOUR, 7 * seq FROM seq_1_to_3000""")
    sql.execute("""
        INSERT INTO hyperkitty_email (id, mailinglist_id, thread_id, parent_id, thread_order, thread_depth, message_id, message_id_hash,
            sender_id, sender_name, subject, content, date, archived_date, timezone)
        SELECT seq, 1, seq DIV 7, if(seq MOD 7, seq - 1, NULL), seq MOD 7, seq MOD 7, concat(seq, '@lists.test'), concat('M', seq),
            concat('member', seq MOD 200, '@lists.test'), concat('Member ', seq MOD 200), concat('[dev] Build ', seq DIV 7, ' fails'), %s,
            '2024-01-01' + INTERVAL seq MINUTE, '2024-01-01' + INTERVAL seq MINUTE, 0
        FROM seq_7_to_21006""", [BODY])
    sql.execute("ANALYZE TABLE hyperkitty_email, hyperkitty_thread, hyperkitty_sender")

# Most of the threads that the load reads are in the cache, and few of the messages, so some counts depend on it.
for thread in Thread.objects.filter(id__lte=16):
    for value in thread.cached_values.values():
        value.warm_up()
    for email in thread.emails.all():
        email.get_votes()
get_redis_connection().save()
