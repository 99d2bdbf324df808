image: registry.example.com/cache
replicas: 1
