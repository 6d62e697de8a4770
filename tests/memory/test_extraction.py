import pytest

from plateau_bridge.memory.definitions import definitions
from plateau_bridge.memory.markers import marked_lines
from plateau_bridge.memory.names import code_names, file_names

SOURCES = {
    "python": (
        "TAX_RATE = 0.2\nclass Cart(Base):\n    async def add_item(self, sku):\n"
        "        count = total(sku)\n        if ready(count):\n"
        "            return os.getenv('SHOP_URL')\n"
        "    # class of things that\n        type = 3\n        save(count)\nprint(Cart)",
        "TAX_RATE Cart add_item SHOP_URL",
    ),
    "typescript": (
        "export default async function loadCart(id) {\n  const rows = await fetch(id);\n"
        "  if (rows) {\n  items.forEach((item) => {\n  describe('cart', function () {\n}\n"
        "export const useCart = () => {\ninterface CartProps {\nexport type Sku = string;\n"
        "class Basket {\n  private async emptyOut(force: boolean): Promise<void> {\n"
        "  render() {\nconst port = process.env.SHOP_PORT;\nimport type { Thing } from 'x';",
        "loadCart useCart CartProps Sku Basket emptyOut render port SHOP_PORT",
    ),
    "go": (
        "type Cart struct {\nfunc (c *Cart) AddItem(sku string) error {\n"
        "\tif err := f(); err != nil {\n"
        "\tdefer close(ch)\n\tgo func() {\nfunc NewCart[T any]() *Cart {\nconst MaxItems = 5\n"
        'var port = os.Getenv("SHOP_PORT")',
        "Cart AddItem NewCart MaxItems port SHOP_PORT",
    ),
    "rust": (
        "pub struct Cart {\n"
        "pub(crate) async fn add_item(&self) -> Result<()> {\n    let mut sum = 0;\n"
        "    match item(sum) {\nenum Kind {\npub trait Priced {\npub const MAX_ITEMS: usize = 5;\n"
        "pub const fn zero() -> u8 {\nmacro_rules! money {\nstatic LIMIT: u8 = 1;",
        "Cart add_item Kind Priced MAX_ITEMS zero money LIMIT",
    ),
    "java": (
        "public final class Cart {\n    private static final int MAX_ITEMS = 5;\n"
        "    public List<Item> itemsFor(String sku) throws IOException {\n"
        "        return find(sku);\n        Item item = new Item(sku);\n"
        "        for (Item i : all) {\n"
        "        } catch (IOException e) {\n    void clear() {\npublic record Price(int cents) {}",
        "Cart MAX_ITEMS itemsFor clear Price",
    ),
    "c": (
        "#define MAX_ITEMS 5\nstruct cart {\nstatic int cart_total(const struct cart *c)\n{\n"
        "    while (next(c)) {\n    free(c);\n}\nstruct cart *cart_new(void) {\n"
        "const char *cart_name(int id);\ntypedef struct {\n} price_t;\nvoid Cart::empty_out() {",
        "MAX_ITEMS cart cart_total cart_new cart_name price_t empty_out",
    ),
    "ruby": (
        "module Shop\n  class Cart < Base\n    TAX_RATE = 0.2\n    def self.build(items)\n"
        "    def empty?\n      ENV['SHOP_URL']",
        "Shop Cart TAX_RATE build empty SHOP_URL",
    ),
    "elixir": (
        'defmodule Shop.Cart do\n  @max_items 5\n  @doc "Adds."\n  def add_item(cart, sku) do\n'
        '  defp total do\n  defmacro priced(x), do: x\n    System.get_env("SHOP_URL")',
        "Cart max_items add_item total priced SHOP_URL",
    ),
    "typescript, as formatters leave it": (
        "import {\n  type OrderLine,\n} from 'x';\n  const onDrop = (e) => setDropped(e);\n"
        "  const sums = rows.map((row) => row.sum);\n  public onKey = (e: Event): void => {\n"
        "  async saveOrder(\n    order: Order,\n  ) {\n  reportIt(\n"
        "exports.runTask = async (a) => {\n  window.onload = () => {",
        "onDrop onKey saveOrder runTask",
    ),
    "go, in groups": (
        "const (\n\tmaxWait = 5\n\t// the states\n\tStateIdle State = iota\n\tStateBusy\n)\n"
        'var (\n\tErrGone = errors.New("x")\n)\ntype state int\nfunc run() {\n\tcount = 1',
        "maxWait StateIdle StateBusy ErrGone state run",
    ),
    "rust, matching": ("pub(in crate::a) fn inner() {\n    Some(x) => {", "inner"),
    "java, annotated and generic": (
        "@Override public String toString() {\n  public static <T> List<T> copyOf(List<T> a) {",
        "toString copyOf",
    ),
    "c, in the old manner": (
        "static int\nparse_header(struct buf *b)\n{\n    struct stat info;\n"
        "    struct node *next;\n"
        "static const char *names[] = {\ntypedef void (*free_cb)(void *);\n"
        "typedef unsigned long hash_t;\n# define BUF_SIZE 4\n# define the rest",
        "parse_header names free_cb hash_t BUF_SIZE",
    ),
    "prose inside code": (
        'def total():\n    """Adds.\n\n    class Foo: an example\n    """\n/*\nstruct old {\n*/\n'
        "When in doubt, prefer a standard (or a command)\nexport default mergeConfig(\n"
        "The price of items (with tax)\ndef after(): ...",
        "total after",
    ),
    "others": (
        "suspend fun loadCart(id: Int) {\nlocal function price_of(x)\nsub parse_row {\n"
        "deploy_all() {\n(defn add-up [x]",
        "loadCart price_of parse_row deploy_all add",
    ),
}


@pytest.mark.parametrize("language", SOURCES)
def test_definitions_are_found_and_statements_are_not(language):
    source, expected = SOURCES[language]

    assert [each.name for each in definitions(source, 60)] == expected.split()


def test_names_come_from_a_language_with_no_rule_most_used_first():
    source = "-- the total of a cart\ncartTotal xs = taxRate * sum xs + taxRate\nid = a3f9c2e1_77b0"

    assert code_names(source, 10) == ["taxRate", "cartTotal"]


def test_file_names_are_told_from_attributes_and_addresses():
    text = "see cart.py, order.total and (src/a.zz:12) or https://x.test/a.html, *.rb, Makefile."

    assert file_names(text, 10) == ["cart.py", "src/a.zz", "Makefile"]


def test_file_names_are_found_in_markdown_and_in_route_folders():
    text = "**src/a.ts**, [src/b.ts](src/b.ts#L12) (app/(shop)/[id]/page.tsx:3) src/**/*.ts"

    assert file_names(text, 10) == ["src/a.ts", "src/b.ts", "app/(shop)/[id]/page.tsx"]


@pytest.mark.parametrize(
    "line",
    [
        "DECISION: use csv",
        "  - DECISION: use csv",
        "2. **DECISION:** use csv",
        "**DECISION**: use csv",
        "> **DECISION: use csv**",
        "### DECISION:\r\nuse csv",
        "- DECISION: use\n  csv\n- something else",
        "```\nFACT: an example\n```\nDECISION: use csv\nMore prose.",
    ],
)
def test_a_marker_is_found_however_it_is_dressed(line):
    assert marked_lines(line) == [("decision", "use csv")]


def test_each_marker_keeps_its_kind_and_prose_is_not_one():
    text = (
        "FACT: 税率は10%\nNEXT: test\nDEAD END: regex\nThe DECISION: is yours\nDecision: no\nFACT:"
    )

    assert marked_lines(text) == [("claim", "税率は10%"), ("next", "test"), ("dead end", "regex")]


@pytest.mark.timeout(60)
@pytest.mark.parametrize("piece", ["a", "a.", "(", "def ", "`", " ", "Aa", "a/", "DECISION"])
def test_very_long_lines_are_handled(piece):
    line = piece * 200_000

    assert len(definitions(line, 60)) + len(code_names(line, 9)) + len(file_names(line, 9)) < 3
    assert marked_lines(f"{line} FACT") == []
