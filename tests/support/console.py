"""Finding things in the console, by the names that a screen reader would use."""

from urllib.parse import urlencode

from playwright.sync_api import expect


class Console:
    def __init__(self, page, system):
        self.page, self.url = page, system.url
        page.goto(f"{system.url}/#key={system.key}")
        expect(page.get_by_role("heading", name="Watch")).to_be_visible()

    def go(self, name, **parameters):
        """Returns once the page is drawn and all its parts have loaded."""
        before = self.page.query_selector("main")
        self.page.goto(f"{self.url}/#/{name}?{urlencode(parameters)}")
        before.wait_for_element_state("hidden")
        self.settle()

    def settle(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def card(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def titles(self, card):
        return self.card(card).locator(".title")

    def cells(self, table):
        rows = self.page.get_by_role("table", name=table).locator("tbody tr")
        return [row.locator("td").all_inner_texts() for row in rows.all()]

    def overflows_a_phone(self):
        self.page.set_viewport_size({"width": 320, "height": 640})
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")
