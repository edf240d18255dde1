// Takes the place of Plotly.js in a fuzz build, where copying its megabytes would be most of the work.
