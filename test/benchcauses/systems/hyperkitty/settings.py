"""A site that serves HyperKitty. It has no Mailman to call, and runs no task."""
import os

SECRET_KEY = "only-for-the-benchmark"
ALLOWED_HOSTS = ["127.0.0.1"]
SITE_ID = 1
USE_TZ = True
ROOT_URLCONF = "urls"
STATIC_URL = "/static/"
STATIC_ROOT = os.environ["SCRATCH"]
LOGIN_URL = "account_login"
LOGOUT_URL = "account_logout"
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = [
    "hyperkitty", "django_mailman3", "rest_framework", "django_gravatar", "compressor", "haystack", "django_q",
    "allauth", "allauth.account", "allauth.socialaccount",
    *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "sites", "messages", "staticfiles")),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "APP_DIRS": True,
    "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "hyperkitty.context_processors.common",
    ]},
}]
DATABASES = {"default": {
    "ENGINE": "django.db.backends.mysql",
    "NAME": "archive",
    "USER": "root",
    "HOST": "127.0.0.1",
    "PORT": os.environ["DB_PORT"],
    "CONN_MAX_AGE": 600,
}}
CACHES = {"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": os.environ["CACHE_URL"]}}
# Tables are made straight from the models, which is far quicker than by every migration.
MIGRATION_MODULES = {app.rpartition(".")[2]: None for app in INSTALLED_APPS}
HAYSTACK_CONNECTIONS = {"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}}
Q_CLUSTER = {"orm": "default", "timeout": 30, "retry": 60}
REST_FRAMEWORK = {"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]}
COMPRESS_ENABLED = False
LOGGING = {"version": 1, "handlers": {"stderr": {"class": "logging.StreamHandler"}}, "root": {"handlers": ["stderr"]}}
