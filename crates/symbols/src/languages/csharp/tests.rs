use crate::testing::Edit::{Rename, Replace};
use crate::testing::{Files, Shop, broken, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    vec![CSHARP]
}

const CSHARP: Shop = Shop {
    language: "C#",
    files: &[
        (
            "Checkout.cs",
            r#"namespace Shop.Web;
public class Checkout(Order order) : ControllerBase
{
    [HttpPost("/checkout")]
    public decimal HandleCheckout(decimal price) => order.Total(price);
}
"#,
        ),
        (
            "Order.cs",
            "using Shop.Us;
using static Shop.Money;
namespace Shop
{
    public class Order
    {
        public decimal Total(decimal price) { return Round(price + Taxes.Tax(price) - Discount(price)); }
    }
}
",
        ),
        (
            "Taxes.cs",
            "namespace Shop.Us;
public static class Taxes
{
    const decimal Rate = 0.2m;
    public static decimal Tax(decimal price) { return price * Rate; }
}
",
        ),
        (
            "Money.cs",
            "namespace Shop;
public static class Money
{
    public static decimal Round(decimal x) => Math.Round(x);
    public static decimal Discount(decimal x) => x / 10;
}
",
        ),
        ("Maths.cs", "namespace Shop;\npublic static class Maths { }\n"),
        ("Eu/Taxes.cs", "namespace Shop.Eu;\nclass Taxes { public static decimal Tax(decimal p) => p / 4; }\n"),
    ],
    entry: "Checkout.HandleCheckout",
    total: "Order.Total",
    tax: "Taxes.Tax",
    round: "Money.Round",
    rate: "Taxes.Rate",
    tax_file: "Taxes.cs",
    edit_tax: &[Replace("Taxes.cs", "price * Rate", "price * Rate + 1")],
    insert_function: &[Replace("Taxes.cs", "public static decimal", "static int Fee() => 1;\npublic static decimal")],
    reformat: &[
        Replace("Taxes.cs", "{ return price * Rate; }", "\n{\n  // net\n  return (price *\n Rate);\n}\n#endregion"),
        Replace("Taxes.cs", "    const", "#region Rates\n/// <summary>VAT.</summary>\n    const"),
        Replace("Maths.cs", "Shop;\npublic static class Maths { }", "Shop {\npublic static class Maths { } }"),
    ],
    delete_tax: &[Replace("Taxes.cs", "public static decimal Tax(decimal price) { return price * Rate; }", "")],
    rename_file: &[Rename("Money.cs", "Common/Cash.cs")],
    move_round: &[
        Replace("Money.cs", "public static decimal Round(decimal x) => Math.Round(x);", ""),
        Replace("Maths.cs", "}", "public static decimal Round(decimal x) => Math.Round(x); }"),
        Replace("Order.cs", "using static", "using static Shop.Maths;\nusing static"),
    ],
    edit_moved_round: &[Replace("Maths.cs", "Round(x)", "Round(x, 2)")],
    change_rate: &[Replace("Taxes.cs", "0.2", "0.25")],
    change_decorator: Some(&[Replace("Checkout.cs", "HttpPost", "HttpPut")]),
    repoint_import: Some(&[Replace("Order.cs", "Shop.Us", "Shop.Eu")]),
};

const CART: (&str, &str) = (
    "Core/Cart.cs",
    "namespace Shop.Core;
    public partial class Cart : IDisposable {
        public Cart(int size) { }
        public int Size { get; set; }
        public int Get() => Hidden();
    }
    public static class Extras {
        public static int Describe(this Cart cart) => 1;
        public static void AddShop(this IServiceCollection services) { }
    }
    public class AuditAttribute : Attribute { }",
);

#[test]
fn receivers_are_found_by_their_declared_types() {
    let uses = "using Basket = Shop.Core.Cart;
    namespace Shop.Web;
    class Uses {
        Core.Cart? _cart = new(1);
        Task<Basket> Load() => null;
        void OfField() => _cart?.Get();
        async Task OfAwait() { var cart = await Load(); cart.Get(); }
        void OfPattern(object any) { if (any is Basket cart) cart.Get(); }
        void OfContainer() => services.GetRequiredService<global::Shop.Core.Cart>().Get();
        void OfGroup() => Run(_cart.Get);
        void OfCache(Dictionary<int, Basket> _cart) => _cart.Get();
        void OfLambda() => All(_cart => _cart.Get());
        object Initializes() => new Basket(1) { Size = 2 };
    }";
    let files = &[CART, ("Uses.cs", uses)];
    let expected = ["OfAwait", "OfContainer", "OfField", "OfGroup", "OfPattern"];
    assert_eq!(users(files, CART.0, "Cart.Get"), expected.map(|name| format!("Uses.{name}")));
    assert_eq!(users(files, CART.0, "Cart.Size"), ["Uses.Initializes"]);
    assert_eq!(users(files, CART.0, "Cart.Cart"), ["Uses.Initializes", "Uses._cart"]);
}

#[test]
fn the_parts_of_a_partial_class_see_each_other() {
    let part =
        ("Core/Part.cs", "namespace Shop.Core; partial class Cart { private int Hidden() => 1; }");
    assert_eq!(users(&[CART, part], part.0, "Cart.Hidden"), ["Cart.Get"]);
}

#[test]
fn a_property_does_not_hide_the_type_that_it_is_named_after() {
    let order = "namespace Shop.Core; class Order { Cart Cart { get; } void Clear() { Cart = new Cart(0); } }";
    assert_eq!(users(&[CART, ("Order.cs", order)], CART.0, "Cart.Cart"), ["Order.Clear"]);
}

const PROJECTS: Files<'_> = &[
    CART,
    ("A/A.csproj", "<Project />"),
    ("A/Usings.cs", "global using Shop.Core;"),
    (
        "A/A.cs",
        "class A { [Audit] void Run(Cart cart) { cart.Get(); cart.Describe(); builder.Services.AddShop(); } }",
    ),
    ("B/B.csproj", r#"<Project><ItemGroup><Using Include="Shop.Core" /></ItemGroup></Project>"#),
    ("B/B.cs", "class B { void Run(Cart cart) => Extras.Describe(cart); }"),
    ("C/C.csproj", "<Project />"),
    ("C/C.cs", "class C { void Run(Cart cart) { cart.Describe(); builder.Services.AddShop(); } }"),
];

#[test]
fn a_global_using_holds_for_its_own_project() {
    assert_eq!(users(PROJECTS, CART.0, "Extras.Describe"), ["A.Run", "B.Run"]);
    assert_eq!(users(PROJECTS, CART.0, "Extras.AddShop"), ["A.Run"]);
}

#[test]
fn a_deletion_breaks_its_uses() {
    let deleting = |text| broken(&report(PROJECTS, &[Replace(CART.0, text, "")]));
    assert_eq!(deleting("public int Get() => Hidden();"), ["A/A.cs:1 Cart.Get"]);
    assert_eq!(
        deleting("public class AuditAttribute : Attribute { }"),
        ["A/A.cs:1 AuditAttribute"]
    );
    assert_eq!(
        deleting("public static void AddShop(this IServiceCollection services) { }"),
        ["A/A.cs:1 Extras.AddShop"]
    );
}

#[test]
fn entry_points_and_tests_reach_an_implementation_through_its_interface() {
    let files: Files<'_> = &[
        ("Pay.cs", "interface IPay { int Pay(); } class Card : IPay { public int Pay() => 1; }"),
        (
            "Program.cs",
            r#"var api = app.MapGroup("/api");
            api.MapGet("/a", (IPay pay) => pay.Pay());
            app.MapPut("/b", Update);
            new Card().Pay();
            static int Update(IPay pay) => pay.Pay();"#,
        ),
        (
            "Web.cs",
            r#"[Route("api/[controller]")] class OrdersController(IPay pay) : ControllerBase {
                [HttpDelete("{id}", Name = "x")] public int Remove() => pay.Pay();
            }
            class HomeController(IPay pay) : Controller { public int Index() => pay.Pay(); }
            class Nightly(IPay pay) : BackgroundService { protected override Task ExecuteAsync() => pay.Pay(); }
            class Bill(IPay pay) : PageModel { public int OnGetAsync() => pay.Pay(); }
            class Tool { static void Main() => new Card().Pay(); }
            class Cards { [Fact] public void Pays() => new Card().Pay(); }"#,
        ),
    ];
    let report = report(files, &[Replace("Pay.cs", "1", "2")]);
    assert_eq!(changes(&report), ["Modified Card.Pay"]);
    let expected = [
        "Job Nightly.ExecuteAsync",
        "Main Program.cs",
        "Main Tool.Main",
        "Page Bill.OnGetAsync",
        "Route /Home/Index (HomeController.Index)",
        "Route DELETE /api/Orders/{id} (OrdersController.Remove)",
        "Route GET /api/a",
        "Route PUT /b (Update)",
    ];
    assert_eq!(processes(&report), expected);
    assert_eq!(report.affected_tests[0].name, "Cards.Pays");
}
