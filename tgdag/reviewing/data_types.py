"""The resource types that hold data, which is lost with them."""

_BY_PROVIDER = {
    "aws": """
        backup_vault cloudwatch_log_group codeartifact_repository codecommit_repository
        cognito_user_pool db_cluster_snapshot db_instance db_snapshot docdb_cluster dynamodb_table
        ebs_snapshot ebs_volume ecr_repository ecrpublic_repository efs_file_system
        elasticache_cluster elasticache_replication_group elasticache_serverless_cache
        elasticsearch_domain fsx_lustre_file_system fsx_ontap_file_system fsx_openzfs_file_system
        fsx_windows_file_system glacier_vault keyspaces_table kinesis_stream kms_key
        memorydb_cluster mq_broker msk_cluster neptune_cluster opensearch_domain
        opensearchserverless_collection rds_cluster redshift_cluster redshiftserverless_namespace
        route53_zone s3_bucket s3_directory_bucket secretsmanager_secret sqs_queue
        timestreamwrite_table
    """,
    "azurerm": """
        container_registry cosmosdb_account dns_zone key_vault key_vault_key key_vault_secret
        log_analytics_workspace managed_disk mssql_database mssql_managed_instance mssql_server
        mysql_flexible_database mysql_flexible_server postgresql_flexible_server
        postgresql_flexible_server_database postgresql_server recovery_services_vault redis_cache
        resource_group servicebus_queue storage_account storage_container storage_share
    """,
    "google": """
        alloydb_cluster artifact_registry_repository bigquery_dataset bigquery_table
        bigtable_instance bigtable_table compute_disk dns_managed_zone filestore_instance
        firestore_database kms_crypto_key project redis_instance secret_manager_secret
        spanner_database sql_database sql_database_instance storage_bucket
    """,
    "cloudflare": "d1_database r2_bucket workers_kv_namespace zone",
    "digitalocean": "database_cluster spaces_bucket volume",
    "github": "repository",
    "gitlab": "project",
    "hcloud": "volume",
    "kubernetes": """
        namespace namespace_v1 persistent_volume persistent_volume_v1 persistent_volume_claim
        persistent_volume_claim_v1
    """,
    "mongodbatlas": "advanced_cluster cluster",
    "mysql": "database",
    "postgresql": "database schema",
    "snowflake": "database schema table",
    "vault": "mount",
}

HOLD_DATA = frozenset(
    f"{provider}_{name}" for provider, names in _BY_PROVIDER.items() for name in names.split()
)

_NAMED_BY = {
    "bucket": "aws_s3_bucket aws_s3_directory_bucket",
    "cluster_id": "aws_elasticache_cluster",
    "cluster_identifier": "aws_docdb_cluster aws_neptune_cluster aws_rds_cluster",
    "dataset_id": "google_bigquery_dataset",
    "domain_name": "aws_elasticsearch_domain aws_opensearch_domain",
    "name": """
        aws_backup_vault aws_cloudwatch_log_group aws_dynamodb_table aws_ecr_repository
        aws_kinesis_stream aws_route53_zone aws_secretsmanager_secret aws_sqs_queue
        azurerm_container_registry azurerm_cosmosdb_account azurerm_key_vault azurerm_managed_disk
        azurerm_mssql_server azurerm_postgresql_flexible_server azurerm_resource_group
        azurerm_storage_account azurerm_storage_container google_compute_disk
        google_kms_crypto_key google_sql_database google_sql_database_instance
        google_storage_bucket
    """,
    "replication_group_id": "aws_elasticache_replication_group",
    "repository_id": "google_artifact_registry_repository",
    "secret_id": "google_secret_manager_secret",
}

NAME_ARGUMENTS = {type: name for name, types in _NAMED_BY.items() for type in types.split()}
"""For those that cannot be renamed, the argument whose change makes a new, empty one."""

HOME_ARGUMENTS = {"azurerm": "resource_group_name", "google": "project"}
"""By provider, the argument that says where an object lives. Few types can move elsewhere."""
