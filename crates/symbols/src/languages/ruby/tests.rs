use crate::testing::Edit::{Remove, Rename, Replace, Write};
use crate::testing::{Files, Shop, changes, processes, report, users};

pub(crate) fn shops() -> Vec<Shop> {
    vec![SCRIPTS, MODULES]
}

const SCRIPTS: Shop = Shop {
    language: "Ruby, top-level methods",
    files: &[
        ("checkout.rb", "require_relative 'order'\ndef handle_checkout(price) = total price\n"),
        (
            "order.rb",
            "require_relative 'tax'
require_relative 'money'

def total(price)
  round(price + tax(price) - discount(price))
end
",
        ),
        ("tax.rb", "RATE = 0.2\ndef tax(price)\n  price * RATE\nend\ndef label = 'VAT'\n"),
        ("money.rb", "def round(x) = x.to_i\ndef discount(x) = x.fdiv(10)\n"),
        ("eu/tax.rb", "def tax(price) = price / 4\n"),
    ],
    entry: "handle_checkout",
    total: "total",
    tax: "tax",
    round: "round",
    rate: "RATE",
    tax_file: "tax.rb",
    edit_tax: &[Replace("tax.rb", "* RATE", "* RATE + 1")],
    insert_function: &[Replace("tax.rb", "def tax", "def fee = 1\ndef tax")],
    reformat: &[
        Replace("tax.rb", "\n  price * RATE\n", "; (price * # net\n RATE); "),
        Replace("tax.rb", "'VAT'", "\"VAT\""),
        Replace("money.rb", "fdiv(10)", "fdiv( 10 )"),
    ],
    delete_tax: &[Replace("tax.rb", "def tax(price)\n  price * RATE\nend\n", "")],
    rename_file: &[Rename("money.rb", "cash.rb"), Replace("order.rb", "money", "cash")],
    move_round: &[
        Replace("money.rb", "def round(x) = x.to_i\n", ""),
        Write("maths.rb", "def round(x) = x.to_i\n"),
        Replace("order.rb", "'money'", "'money'\nrequire_relative 'maths'"),
    ],
    edit_moved_round: &[Replace("maths.rb", "x.to_i", "(x + 0.5).to_i")],
    change_rate: &[Replace("tax.rb", "0.2", "0.25")],
    change_decorator: Some(&[Replace("checkout.rb", "def handle", "memoize def handle")]),
    repoint_import: Some(&[Replace("order.rb", "'tax'", "'eu/tax'")]),
};

const MODULES: Shop = Shop {
    language: "Ruby, modules",
    files: &[
        (
            "app/controllers/checkout_controller.rb",
            "class CheckoutController < ApplicationController
  def create
    render json: Shop::Order.new.total(params[:price])
  end
end
",
        ),
        (
            "lib/shop/order.rb",
            "require 'shop/tax'
module Shop
  class Order
    def total(price)
      Money.round(price + Tax.tax(price) - Money.discount(price))
    end
  end
end
",
        ),
        (
            "lib/shop/tax.rb",
            "module Shop
  module Tax
    RATE = 0.2
    def self.tax(price) = price * RATE
  end
end
",
        ),
        (
            "lib/shop/money.rb",
            "module Shop
  module Money
    def self.round(x) = x.to_i
    def self.discount(x) = x / 10
  end
end
",
        ),
        ("lib/shop/eu.rb", "module Shop\n  module Tax\n    def self.tax(x) = x / 4\n  end\nend\n"),
    ],
    entry: "CheckoutController.create",
    total: "Order.total",
    tax: "Tax.tax",
    round: "Money.round",
    rate: "Tax.RATE",
    tax_file: "lib/shop/tax.rb",
    edit_tax: &[Replace("lib/shop/tax.rb", "* RATE", "* RATE + 1")],
    insert_function: &[Replace("lib/shop/tax.rb", "def self", "def self.fee = 1\n    def self")],
    reformat: &[Replace("lib/shop/order.rb", "Tax.tax(price)", "Tax\n.tax(\n# net\nprice,\n)")],
    delete_tax: &[Replace("lib/shop/tax.rb", "def self.tax(price) = price * RATE", "")],
    rename_file: &[Rename("lib/shop/money.rb", "lib/shop/cash.rb")],
    move_round: &[
        Replace("lib/shop/money.rb", "def self.round(x) = x.to_i", ""),
        Write("lib/maths.rb", "module Shop\nmodule Money\ndef self.round(x) = x.to_i\nend\nend\n"),
    ],
    edit_moved_round: &[Replace("lib/maths.rb", "x.to_i", "(x + 0.5).to_i")],
    change_rate: &[Replace("lib/shop/tax.rb", "0.2", "0.25")],
    change_decorator: None,
    repoint_import: Some(&[Replace("lib/shop/order.rb", "shop/tax", "shop/eu")]),
};

#[test]
fn constants_are_found_lexically_and_through_implicit_modules() {
    let files: Files = &[
        ("user.rb", "class User; end"),
        ("admin/user.rb", "class Admin::User; end"),
        ("shop/user.rb", "module Shop; class User; end; end"),
        ("cart.rb", "module Shop; class Cart; def near = User; def far = ::User; end; end"),
        ("report.rb", "def admin = Admin::User\ndef plain = User"),
    ];
    assert_eq!(users(files, "user.rb", "User"), ["Cart.far", "plain"]);
    assert_eq!(users(files, "shop/user.rb", "User"), ["Cart.near"]);
    assert_eq!(users(files, "admin/user.rb", "User"), ["admin"]);
}

#[test]
fn methods_are_found_through_mixins_variables_and_symbols() {
    let files: Files = &[
        ("taxed.rb", "module Taxed; def tax = 1; end"),
        (
            "cart.rb",
            "class Cart
  include Taxed
  before_save :tax
  def bare = tax
  def hidden(tax) = tax
  def sent = send(:tax)
  def shorthand = { tax: }
end
class Gift < Cart; def tax = super + 1; end",
        ),
        (
            "till.rb",
            "class Till
  attr_reader :cart
  belongs_to :basket, class_name: 'Cart'
  delegate :tax, to: :cart
  def initialize; @cart = Cart.new; end
  def by_variable = @cart.tax
  def by_reader = cart.tax
  def by_association = basket.tax
  def by_finder = Cart.find(1).tax
end",
        ),
    ];
    assert_eq!(
        users(files, "taxed.rb", "Taxed.tax"),
        [
            "Cart",
            "Cart.bare",
            "Cart.sent",
            "Cart.shorthand",
            "Gift.tax",
            "Till.by_association",
            "Till.by_finder",
            "Till.by_reader",
            "Till.by_variable",
            "Till.tax",
        ]
    );
}

#[test]
fn s11_a_singleton_method_is_not_its_instance_namesake() {
    let files: Files = &[
        ("pay.rb", "class Pay\n class << self\n def call = new.call\n end\n def call = 1\nend"),
        ("use.rb", "def on_class = Pay.call\ndef on_instance = Pay.new.call"),
    ];
    let singleton = report(files, &[Replace("pay.rb", "new.call", "new.call + 1")]);
    assert_eq!(processes(&singleton), ["Export on_class"]);
    let instance = report(files, &[Replace("pay.rb", "= 1", "= 2")]);
    assert_eq!(processes(&instance), ["Export on_class", "Export on_instance"]);
}

#[test]
fn s16_nothing_is_linked_by_name_alone() {
    let files: Files = &[
        ("store.rb", "class Store\n def fetch(key) = 1\n class Row; def cell = fetch(1); end\nend"),
        ("use.rb", "def builtin; cache = {}; cache.fetch(1); end\ndef given(it) = it.fetch(1)"),
    ];
    let report = report(files, &[Replace("store.rb", "= 1", "= 2")]);
    assert_eq!(report.summary.risk_score, 0);
    assert_eq!(report.unresolved_callers.len(), 1);
}

#[test]
fn s16_a_mixin_may_call_a_method_of_whatever_includes_it() {
    let files: Files = &[
        ("cart.rb", "class Cart; include Taxed; def price = 1; end"),
        ("taxed.rb", "module Taxed; def tax = price / 5; end"),
    ];
    let report = report(files, &[Replace("cart.rb", "1", "2")]);
    assert_eq!(report.unresolved_callers.len(), 1);
}

#[test]
fn deleting_a_models_method_breaks_its_callers_unless_it_was_an_override() {
    let model = "class Cart < ActiveRecord::Base\n def tax = 1\n def save = super\nend";
    let files: Files = &[("cart.rb", model), ("use.rb", "Cart.new.save\nCart.new.tax")];
    let report = report(files, &[Write("cart.rb", "class Cart < ActiveRecord::Base\nend")]);
    let broken: Vec<_> = report.broken_references.iter().map(|it| &it.symbol).collect();
    assert_eq!(broken, ["Cart.tax"]);
}

#[test]
fn renaming_a_models_method_breaks_its_callers() {
    let files: Files = &[
        ("cart.rb", "class Cart < ActiveRecord::Base; def tax = 1; end"),
        ("a.rb", "Cart.new.tax"),
    ];
    assert_eq!(report(files, &[Replace("cart.rb", "tax", "vat")]).broken_references.len(), 1);
}

#[test]
fn deleting_a_class_that_hid_a_standard_one_breaks_nothing() {
    let files: Files = &[
        ("set.rb", "module Tabs; class Set; end; end"),
        ("all.rb", "module Tabs; ALL = Set.new; end"),
    ];
    assert_eq!(report(files, &[Remove("set.rb")]).broken_references, []);
}

#[test]
fn a_module_is_not_deleted_while_another_file_opens_it() {
    let report = report(MODULES.files, &[Remove("lib/shop/eu.rb")]);
    assert_eq!(changes(&report), ["Deleted Tax.tax"]);
    assert_eq!(report.broken_references, []);
}

#[test]
fn a_heredoc_belongs_to_its_constant() {
    let files: Files = &[("a.rb", "class A\n  SQL = <<~END\n    select 1\n  END\nend\n")];
    assert_eq!(changes(&report(files, &[Replace("a.rb", "1", "2")])), ["Modified A.SQL"]);
}

#[test]
fn frameworks_give_entry_points_and_tests() {
    let files: Files = &[
        ("tax.rb", "class Tax; def self.rate = 1; end"),
        ("routes.rb", "namespace :admin do\n  get 'orders', to: 'orders#index'\nend"),
        (
            "orders_controller.rb",
            "class Admin::OrdersController < ApplicationController
  before_action :load, only: %i[show]
  def index = Tax.rate
  def show; end
  def edit; end
  private
  def load = Tax.rate
end",
        ),
        ("app.rb", "post '/pay' do\n  Tax.rate\nend"),
        ("job.rb", "class Bill; include Sidekiq::Job; def perform = Tax.rate; end"),
        ("Rakefile", "namespace :tax do\n  task(show: :environment) { Tax.rate }\nend"),
        ("spec/tax_spec.rb", "RSpec.describe Tax do\n it('is one') { described_class.rate }\nend"),
        ("test/tax_test.rb", "class TaxTest < Minitest::Test; def test_rate = Tax.rate; end"),
    ];
    let report = report(files, &[Replace("tax.rb", "1", "2")]);
    assert_eq!(
        processes(&report),
        [
            "Command rake tax:show",
            "Job Bill.perform",
            "Route GET /admin/orders (OrdersController.index)",
            "Route OrdersController.show",
            "Route POST /pay",
            "Route before_action (OrdersController.load)",
        ]
    );
    let tests: Vec<_> = report.affected_tests.iter().map(|test| &test.name).collect();
    assert_eq!(tests, ["is one", "TaxTest.test_rate"]);
}

#[test]
fn a_method_that_becomes_private_is_modified() {
    let files: Files = &[("a.rb", "class A\n  def b; end\n  def c; end\nend")];
    let report = report(files, &[Replace("a.rb", "  def c", "  private\n  def c")]);
    assert_eq!(changes(&report), ["Modified A.c"]);
}
