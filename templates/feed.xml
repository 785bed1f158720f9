<?xml version="1.0" encoding="utf-8"?>
{% set prefix = site.url or "urn:imsyn:" ~ (site.title | urlencode) ~ ":" %}
<feed xmlns="http://www.w3.org/2005/Atom">
<title>{{ site.title }}</title>
<id>{{ prefix }}feed.xml</id>
<link href="{{ site.url }}index.html"/>
<link rel="self" href="{{ site.url }}feed.xml"/>
<updated>{{ updated }}T00:00:00Z</updated>
<author><name>{{ site.author or site.title }}</name></author>
{% for run, conclusions in runs %}
<entry>
<title>{{ run.quote.text }}{{ " (LLM-drafted)" if run.quote.has_llm_text }}</title>
<id>{{ prefix }}{{ run.quote.url }}</id>
<link href="{{ site.url }}{{ run.quote.url }}"/>
<updated>{{ run.day }}T00:00:00Z</updated>
<summary>{{ run.run.metric }} {{ run.run.best_text }}.{% for each in conclusions %} Conclusion{{ " (LLM-drafted)" if each.has_llm_text }}: {{ each.text }}.{% endfor %}</summary>
</entry>
{% endfor %}
</feed>
