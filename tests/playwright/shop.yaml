# The pages that the projects in this folder are written for.
/login: |
  <h1>Sign in</h1>
  <form method=post action=/login>
    <label>Password <input type=password name=password></label>
    <button>Sign in</button>
  </form>
POST /login:
  status: 303
  headers: {location: /, set-cookie: session=7f3a9c1e5b2d4f60a8c7e9d1}
/: |
  <h1>Shop</h1>
  {% if session %}<p>Signed in</p>{% endif %}
  <form action=/search>
    <label>Product <input name=product></label>
    <button>Search</button>
  </form>
/search: |
  <h1>{{ product }}</h1>
  <p data-testid=price>$24</p>
  <form method=post action=/cart>
    <input type=hidden name=item value="{{ product }}">
    <button>Add to cart</button>
  </form>
POST /cart: <h1>Your cart</h1><p role=status>1 {{ item }}</p>
