use crate::{Engine, Flow, MemoryTree, Query};

fn flow(files: &[(&str, &str)], endpoint: &str) -> Option<Flow> {
    let query = Query { endpoint, is_stated: true, may_serve: &|_| true };
    Engine::in_memory().flow(&MemoryTree::from_iter(files.iter().copied()), query)
}

/// Each endpoint, and its handlers as `file:name`.
#[track_caller]
fn check(files: &[(&str, &str)], expected: &[(&str, &str)]) {
    let found = expected.iter().map(|&(endpoint, _)| {
        let steps = flow(files, endpoint).map(|flow| flow.steps).unwrap_or_default();
        let handlers = steps.iter().filter(|step| step.caller.is_none()).map(|step| &step.place);
        (endpoint, Vec::from_iter(handlers.map(|it| format!("{}:{}", it.path, it.name))).join(" "))
    });
    let expected = expected.iter().map(|&(endpoint, handlers)| (endpoint, handlers.to_owned()));
    assert_eq!(Vec::from_iter(found), Vec::from_iter(expected));
}

#[test]
fn express_routers_are_told_apart_by_where_they_are_mounted() {
    let router = "const router = require('express').Router();
function show() {}
router.get('/:id', show);
router.post('/', (req, res) => res.end());
module.exports = router;";
    let api = "const api = express.Router();
const parcels = require('./parcels');
api.use('/billing', auth, require('./invoices'));
api.use('/shipping', parcels);
module.exports = api;";
    let app = "const app = express();\napp.use('/v2', require('./api'));\napp.get('/', () => {});";
    check(
        &[("app.js", app), ("api.js", api), ("invoices.js", router), ("parcels.js", router)],
        &[
            ("GET /v2/billing/:id", "invoices.js:show"),
            ("/v2/shipping/8812", "parcels.js:show"),
            ("POST /v2/billing", "invoices.js:POST /"),
            ("GET /", "app.js:GET /"),
            ("GET /v2/returns/1", ""),
        ],
    );
}

#[test]
fn files_and_decorators_route_in_next_and_nest() {
    let verbs = "export function GET() {}\nexport function POST() {}";
    let nest = "@Controller('carts')\nexport class Carts {\n  @Get(':id')\n  one() {}\n}";
    check(
        &[
            ("src/app/api/sites/route.ts", verbs),
            ("src/app/(main)/api/sites/[siteId]/route.ts", verbs),
            ("pages/api/ping.ts", "export default function ping() {}"),
            ("src/app/blog/[slug]/page.tsx", "export default function Post() {}"),
            ("src/app/page.tsx", "export default function Home() {}"),
            ("src/carts.ts", nest),
        ],
        &[
            ("GET /api/sites", "src/app/api/sites/route.ts:GET"),
            ("POST /api/sites/{id}", "src/app/(main)/api/sites/[siteId]/route.ts:POST"),
            ("/api/ping", "pages/api/ping.ts:ping"),
            ("/blog/hello", "src/app/blog/[slug]/page.tsx:Post"),
            ("GET /", "src/app/page.tsx:Home"),
            ("GET /carts/7", "src/carts.ts:Carts.one"),
        ],
    );
}

#[test]
fn python_prefixes_add_up() {
    let router = "router = APIRouter(prefix='/users')\n\n@router.get('/{id}')\ndef show(id): pass";
    let main = "from api import admin, public
prefix = '/admin'
app.include_router(admin.router, prefix=prefix)
app.include_router(public.router)";
    let urls =
        "urlpatterns = [path('shop/', include('shop.urls')), path('api/', include(router.urls))]";
    let shop_urls = "from . import views
router = DefaultRouter()
router.register('carts', views.CartViewSet)
urlpatterns = [path('<int:pk>/', views.Detail.as_view(), name='one')]";
    let views = "class Detail(View):
    def get(self): pass
    def post(self): pass
class CartViewSet(ViewSet):
    def list(self): pass
@shared_task
def send_mail(): pass";
    check(
        &[
            ("main.py", main),
            ("api/__init__.py", ""),
            ("api/admin.py", router),
            ("api/public.py", router),
            ("urls.py", urls),
            ("shop/__init__.py", ""),
            ("shop/urls.py", shop_urls),
            ("shop/views.py", views),
        ],
        &[
            ("GET /admin/users/{user_id}", "api/admin.py:show"),
            ("GET /users/3", "api/public.py:show"),
            ("POST /shop/3/", "shop/views.py:Detail.post"),
            ("GET /shop/carts/", "shop/views.py:CartViewSet.list"),
            ("POST /shop/carts/", "shop/views.py:CartViewSet"),
            ("shop.views.send_mail", "shop/views.py:send_mail"),
            ("shop:one", "shop/views.py:Detail"),
            ("send_mail", "shop/views.py:send_mail"),
        ],
    );
}

#[test]
fn a_blueprint_gets_its_routes_in_another_file() {
    let app = "from app.a import bp\napp.register_blueprint(bp, url_prefix='/orders')";
    let views = "from app.a import bp\n@bp.route('/<int:id>')\ndef show(id): pass";
    let files = [
        ("app/__init__.py", app),
        ("app/a/__init__.py", "bp = Blueprint('a', __name__)"),
        ("app/a/views.py", views),
    ];
    check(&files, &[("POST /orders/3", "app/a/views.py:show")]);
}

#[test]
fn an_rpc_with_a_common_name_needs_its_service() {
    let server = |name| {
        format!(
            "package p\ntype s struct{{ pb.Unimplemented{name}Server }}\nfunc (s *s) Get() {{}}"
        )
    };
    check(
        &[("a/a.go", &server("Orders")), ("b/b.go", &server("Users"))],
        &[("/shop.v1.Users/Get", "b/b.go:s.Get"), ("/billing.Invoices/Get", "")],
    );
}

#[test]
fn go_groups_nest_in_variables_closures_and_functions() {
    let source = r#"package main
func main() {
	v1 := r.Group("/v1")
	v1.GET("/orders/:id", show)
	carts(v1.Group("/carts"))
	sr := router.PathPrefix("/v2").Subrouter()
	sr.HandleFunc("/orders", list).Methods(http.MethodGet)
	sr.HandleFunc("/orders", create).Methods(http.MethodPost)
	r.Route("/admin", func(r chi.Router) {
		r.Get("/orders", audit)
	})
}
func carts(g *gin.RouterGroup) { g.GET("/:id", cart) }
func show() {}
func cart() {}
func list() {}
func create() {}
func audit() {}
type server struct{}
func (s *server) GetOrder() {}
"#;
    let stub = "package pb\ntype ordersClient struct{}\nfunc (c *ordersClient) GetOrder() {}";
    check(
        &[("go.mod", "module shop"), ("main.go", source), ("pb/orders_grpc.pb.go", stub)],
        &[
            ("GET /v1/orders/1", "main.go:show"),
            ("GET /v1/carts/1", "main.go:cart"),
            ("POST /v2/orders", "main.go:create"),
            ("GET /admin/orders", "main.go:audit"),
            ("/shop.v1.Orders/GetOrder", "main.go:server.GetOrder"),
        ],
    );
}

#[test]
fn rails_controllers_of_one_name_are_told_apart_by_their_folders() {
    let routes = "Rails.application.routes.draw do
  namespace(:admin) { resources :users }
  namespace(:v1) { namespace(:admin) { resources :users } }
  namespace(:v2) { namespace(:admin) { resources :users } }
end";
    let path = |folder| format!("app/controllers/{folder}admin/users_controller.rb");
    let [web, v1, v2] = ["", "v1/", "v2/"].map(path);
    let files = [
        ("config/routes.rb", routes),
        (&web, "module Admin\n  class UsersController\n    def index; end\n  end\nend"),
        (&v1, "class V1::Admin::UsersController\n  def index; end\nend"),
        (
            &v2,
            "class V2::Admin::UsersController < V1::Admin::UsersController\n  def index; end\nend",
        ),
    ];
    for (route, file) in
        [("/admin/users", &web), ("/v1/admin/users", &v1), ("/v2/admin/users", &v2)]
    {
        check(&files, &[(route, &format!("{file}:UsersController.index"))]);
    }
}

#[test]
fn rails_routes_that_a_loop_declares_are_each_served() {
    let routes = "Rails.application.routes.draw do
  %w[daily weekly].each { |kind| get \"/reports/#{kind}\", to: 'digests#show' }
  others = ['/reports/yearly'].freeze
  others.each { |path| get path, to: 'digests#show' }
  get '/reports/:id', to: 'reports#show'
end";
    let files = [
        ("config/routes.rb", routes),
        ("digests.rb", "class DigestsController\n  def show; end\nend"),
        ("reports.rb", "class ReportsController\n  def show; end\nend"),
    ];
    check(
        &files,
        &[
            ("GET /reports/daily", "digests.rb:DigestsController.show"),
            ("GET /reports/yearly", "digests.rb:DigestsController.show"),
            ("GET /reports/5", "reports.rb:ReportsController.show"),
        ],
    );
}

#[test]
fn a_word_that_a_computed_route_may_serve_is_not_given_to_a_parameter() {
    let controller = "class ReportsController\n  def show; end\nend";
    let php = "<?php class Reports { public function show() {} }";
    let layouts: [&[(&str, &str)]; 15] = [
        &[(
            "app.js",
            "function show() {}\n<<for (const kind of KINDS) api.get('/reports/' + kind, digest);>>\napi.get('/reports/:id', show);",
        )],
        &[(
            "app.js",
            "function show() {}\n<<for (const kind of KINDS) app.route('/reports/' + kind).get(digest);>>\napp.get('/reports/:id', show);",
        )],
        &[(
            "reports.ts",
            "@Controller('reports') class R {\n<<@Get(paths.DAILY)>> digest() {}\n@Get(':id') show() {}\n}",
        )],
        &[(
            "main.go",
            "package main\nfunc main() {\n<<for _, it := range table { r.Get(it.Path, it.Run) }>>\nr.Get(\"/reports/{id}\", show)\n}\nfunc show() {}",
        )],
        &[(
            "app.js",
            "const app = express();\nfunction show() {}\n<<for (const kind of KINDS) app.get('/reports/' + kind, digest);>>\napp.get('/reports/:id', show);",
        )],
        &[(
            "app.js",
            "const app = express();\nfunction show() {}\n<<KINDS.forEach((kind) => { app.get(`/reports/${kind}`, show); });>>\napp.get('/reports/:id', show);",
        )],
        &[(
            "app.js",
            "const app = express();\nfunction show() {}\n<<for (const it of table) app[it.verb](it.path, it.run);>>\napp.get('/reports/:id', show);",
        )],
        &[(
            "app.py",
            "<<for kind in KINDS: app.add_url_rule('/reports/%s' % kind, kind, digest)>>\n@app.route('/reports/<id>')\ndef show(id): pass",
        )],
        &[(
            "app.py",
            "<<@app.get(paths.DAILY)>>\ndef digest(): pass\n@app.get('/reports/{id}')\ndef show(id): pass",
        )],
        &[(
            "main.go",
            "package main\nfunc main() {\n<<for _, kind := range kinds { r.GET(\"/reports/\"+kind, digest) }>>\nr.GET(\"/reports/:id\", show)\n}\nfunc show() {}",
        )],
        &[
            (
                "routes/web.php",
                "<?php <<foreach ($kinds as $kind) Route::get(\"/reports/$kind\", Digest::class);>>\nRoute::get('/reports/{id}', [Reports::class, 'show']);",
            ),
            ("Reports.php", php),
        ],
        &[
            (
                "config/routes.rb",
                "Rails.application.routes.draw do\n<<Digest::KINDS.each { |kind| get \"/reports/#{kind}\", to: 'digests#show' }>>\nget '/reports/:id', to: 'reports#show'\nend",
            ),
            ("reports.rb", controller),
        ],
        &[(
            "R.java",
            "@RequestMapping(\"/reports\") class R {\n<<@GetMapping(Paths.DAILY)>> void digest() {}\n@GetMapping(\"/{id}\") void show() {}\n}",
        )],
        &[(
            "Program.cs",
            "<<app.MapGet(Paths.Daily, R.digest);>>\napp.MapGet(\"/reports/{id}\", R.show);\nclass R { public static void show() {} }",
        )],
        &[(
            "src/main.rs",
            "fn app() { Router::new().route(\"/reports/{id}\", get(show))<<.route(DAILY, get(digest))>> }\nfn show() {}\nfn digest() {}",
        )],
    ];
    for layout in layouts {
        let handlers = |endpoint, keeps_marked: bool| {
            let texts = Vec::from_iter(layout.iter().map(|(_, text)| {
                let parts = text.split("<<").flat_map(|it| it.split(">>"));
                String::from_iter(parts.step_by(if keeps_marked { 1 } else { 2 }))
            }));
            let files = Vec::from_iter(layout.iter().zip(&texts).map(|(it, text)| (it.0, &**text)));
            let steps = flow(&files, endpoint).map(|flow| flow.steps).unwrap_or_default();
            let names = steps.iter().filter_map(|it| it.place.name.rsplit('.').next());
            Vec::from_iter(names).join(" ")
        };
        assert_eq!(handlers("GET /reports/daily", true), "", "{layout:?}");
        assert_eq!(handlers("GET /reports/8812", true), "show", "{layout:?}");
        assert_eq!(handlers("GET /reports/daily", false), "show", "{layout:?}");
    }
}

#[test]
fn a_computed_route_leaves_other_paths_and_verbs_alone() {
    let app = "const app = express();
function user() {}
function digest() {}
for (const kind of KINDS) app.get(`/reports/${kind}`, digest);
for (const path of HOOKS) app.post(path, hook);
app.get('/users/:name', user);";
    check(
        &[("app.js", app)],
        &[("GET /users/alice", "app.js:user"), ("GET /reports/daily", "app.js:digest")],
    );
}

#[test]
fn a_computed_route_may_serve_any_word() {
    let app = "function show() {}
for (const kind of KINDS) app.get('/reports/by-' + kind, digest);
app.get('/reports/:id', show);";
    check(
        &[("app.js", app)],
        &[
            ("GET /reports/by-day", ""),
            ("GET /reports/top10", ""),
            ("GET /reports/a1b2", "app.js:show"),
        ],
    );
}

#[test]
fn a_store_or_an_unrelated_constant_hides_no_route() {
    for (path, text) in [
        (
            "main.go",
            "package main\nfunc main() {\nhttp.Handle(cfg.MetricsPath, metrics)\nr.GET(\"/users/:name\", show)\n}\nfunc show() { db.Get(&user, query) }",
        ),
        (
            "U.java",
            "class U { @GetMapping(\"/users/{name}\") void show() { cache.get(name, it -> load(it)); } }",
        ),
        (
            "app.js",
            "function show() {}\napp.get(config.healthPath, ping);\napp.get('/users/:name', show);\napp.get(/.*/, page);\napi.get('/me');\nconst load = (url) => api.get(url, options);",
        ),
        (
            "app.py",
            "@app.get(HEALTH)\ndef ping(): pass\n@app.get(path='/users/{name}')\ndef show(name): pass",
        ),
    ] {
        let steps = flow(&[(path, text)], "GET /users/alice").expect(path).steps;
        assert!(steps[0].place.name.ends_with("show"), "{path}");
    }
}

#[test]
fn a_constant_is_told_from_its_namesakes() {
    let java = r#"class Shop {
  static class Users { static final String PATH = "/users"; }
  static class Tills { static final String PATH = "/tills"; }
  @GetMapping(Orders.PATH) void orders() {}
  @GetMapping(Tills.PATH) void tills() {}
  @GetMapping(Users.PATH) void users() {}
}"#;
    let kotlin = r#"const val CARTS: String = "/carts"
class Carts {
  @GetMapping("$CARTS/all") fun all() {}
}"#;
    let script = "const HEALTH = '/healthz';\nfunction ping() {}\napp.get(HEALTH, ping);";
    check(
        &[("Shop.java", java), ("Carts.kt", kotlin), ("app.js", script)],
        &[
            ("GET /users", "Shop.java:Shop.users"),
            ("GET /tills", "Shop.java:Shop.tills"),
            ("GET /carts/all", "Carts.kt:Carts.all"),
            ("GET /orders/all", ""),
            ("GET /healthz", "app.js:ping"),
        ],
    );
}

#[test]
fn an_annotation_takes_its_path_from_the_files_constants() {
    let java = r#"@RequestMapping(Orders.BASE) class Orders {
  static final String API = "/shop", BASE = API + "/orders", LOOP = LOOP;
  @GetMapping(path = { LATE + "/all", "/overdue" }) void late() {}
  @GetMapping(Paths.PREFIX + "/{id}") void one() {}
  @PostMapping(LOOP) void odd() {}
  static final String LATE = "/late";
}"#;
    let kotlin = r#"const val CARTS = "/carts"
@RequestMapping(CARTS) class Carts {
  @GetMapping(value = ["/{id}"]) fun one() {}
}"#;
    let csharp = r#"[Route(Base)] class Tills : Controller {
  const string Base = "tills";
  [HttpGet("{id}")] public void One() {}
}"#;
    check(
        &[("Orders.java", java), ("Carts.kt", kotlin), ("Tills.cs", csharp)],
        &[
            ("GET /shop/orders/late/all", "Orders.java:Orders.late"),
            ("GET /shop/orders/7", "Orders.java:Orders.one"),
            ("POST /shop/orders", ""),
            ("GET /carts/7", "Carts.kt:Carts.one"),
            ("GET /tills/7", "Tills.cs:Tills.One"),
        ],
    );
}

#[test]
fn rails_resources_route_to_their_actions() {
    let routes = "Rails.application.routes.draw do
  namespace :api do
    resources :orders, only: [:index, :show] do
      member { post :cancel }
      get :late, on: :collection
      resource :receipt
    end
  end
end";
    let orders = "class Api::OrdersController
  def index; end
  def show; end
  def cancel; end
  def late; end
end";
    let files = [
        ("config/routes.rb", routes),
        ("orders.rb", orders),
        ("receipts.rb", "class Api::ReceiptsController\n  def show; end\nend"),
        ("job.rb", "class BillJob < ApplicationJob\n  def perform; end\nend"),
    ];
    check(
        &files,
        &[
            ("GET /api/orders(.:format)", "orders.rb:OrdersController.index"),
            ("POST /api/orders/5/cancel", "orders.rb:OrdersController.cancel"),
            ("GET /api/orders/late", "orders.rb:OrdersController.late"),
            ("GET /api/orders/:order_id/receipt", "receipts.rb:ReceiptsController.show"),
            ("Api::OrdersController#show", "orders.rb:OrdersController.show"),
            ("api/orders#show", "orders.rb:OrdersController.show"),
            ("BillJob", "job.rb:BillJob"),
            ("DELETE /api/orders/5", ""),
        ],
    );
}

#[test]
fn laravel_groups_and_axum_nests_have_prefixes() {
    let web = "<?php
Route::prefix('admin')->group(function () {
    Route::resource('orders', OrderController::class);
});";
    let class = "<?php class OrderController { public function show() {} }";
    let axum = r#"fn app() { Router::new().nest("/carts", carts()) }
fn carts() { Router::new().route("/{id}", get(show)) }
fn show() {}"#;
    check(
        &[("routes/web.php", web), ("app/OrderController.php", class), ("src/main.rs", axum)],
        &[
            ("GET /admin/orders/4", "app/OrderController.php:OrderController.show"),
            ("OrderController@show", "app/OrderController.php:OrderController.show"),
            ("GET /carts/4", "src/main.rs:show"),
        ],
    );
}

#[test]
fn a_flow_goes_through_interfaces_and_knows_who_shares_a_step() {
    let source = r#"@RequestMapping("/orders") class Orders {
  Store store;
  @GetMapping("/{id}") void one() { store.load(); }
  @GetMapping("/all") void all() { Sql.run(); }
}
interface Store { void load(); }
class Db implements Store { public void load() { Sql.run(); } }
class Sql { static void run() {} }"#;
    let files = [("Orders.java", source)];
    let flow = flow(&files, "GET /orders/1").unwrap();
    let path = flow.path_to(flow.steps.len() - 1);
    let names = Vec::from_iter(path.iter().map(|place| place.name.as_str()));
    assert_eq!(names, ["Orders.one", "Store.load", "Db.load", "Sql.run"]);

    let entries = Engine::in_memory().entries_above(&MemoryTree::from_iter(files), &path);
    assert_eq!(entries, [Some(1), Some(1), Some(1), Some(2)]);
}
