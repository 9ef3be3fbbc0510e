from django.urls import include, path

urlpatterns = [path("", include("hyperkitty.urls")), path("accounts/", include("allauth.urls"))]
