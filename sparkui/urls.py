from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path, re_path

from jobs.api.root import api
from sparkui.views import accounts, datasets, people, pools, status, submissions, submit

urlpatterns = [
    path("", submit.built_in, name="home"),
    path("run/script", submit.script, name="run-script"),
    path("run/<slug:app>", submit.built_in, name="run"),
    path("datasets", datasets.index, name="datasets"),
    path("submissions", submissions.index, name="submissions"),
    path("submissions/<int:pk>", submissions.detail, name="submission"),
    path("submissions/<int:pk>/stages", submissions.all_stages, name="stages"),
    path("submissions/<int:pk>/cancel", submissions.cancel, name="cancel"),
    path("submissions/<int:pk>/again", submissions.run_again, name="run-again"),
    path("submissions/<int:pk>/log", submissions.log, name="log"),
    re_path(r"^submissions/(?P<pk>[0-9]{1,18})/result\.(?P<extension>csv|json)$", submissions.result, name="result"),
    path("pools", pools.index, name="pools"),
    path("pools/new", pools.edit, name="new-pool"),
    path("pools/import", pools.import_file, name="import-pools"),
    path("pools/<int:pk>", pools.edit, name="pool"),
    path("pools/<int:pk>/delete", pools.delete, name="delete-pool"),
    path("people", people.index, name="people"),
    path("people/<int:pk>/code", people.set_code_permission, name="code-permission"),
    path("account", accounts.account, name="account"),
    path("account/tokens/<int:pk>/revoke", accounts.revoke_token, name="revoke-token"),
    path("sign-in", LoginView.as_view(), name="sign-in"),
    path("sign-in/<int:pk>/<str:token>", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out", LogoutView.as_view(), name="sign-out"),
    path("healthz", status.health),
    path("api/v1/", api.urls),
]

handler400, handler403, handler404, handler500 = status.bad_request, status.forbidden, status.not_found, status.crashed
