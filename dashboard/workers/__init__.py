"""The admins' page of workers and queues."""
