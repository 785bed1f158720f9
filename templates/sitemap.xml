<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{% for url in ["index.html", "runs/index.html", "hypotheses.html"] + pages | map(attribute="url") | reject("eq", "index.html") | list %}
<url><loc>{{ site.url }}{{ url }}</loc></url>
{% endfor %}
{% for run, conclusions in runs %}
<url><loc>{{ site.url }}{{ run.quote.url }}</loc><lastmod>{{ run.day }}</lastmod></url>
{% endfor %}
</urlset>
